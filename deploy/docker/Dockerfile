# From the repository's root:
#   docker build -f deploy/docker/Dockerfile -t hilum:0.2.0 .
#   docker build -f deploy/docker/Dockerfile -t hilum:0.2.0-cuda --target cuda .

FROM node:24-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts && npm run build && npm prune --omit=dev --ignore-scripts
RUN sh deploy/docker/gather.sh image

FROM python:3.12-slim-bookworm AS cuda-provider
WORKDIR /source
COPY package-lock.json ./
COPY deploy/docker/cuda-provider.sh ./
RUN sh cuda-provider.sh provider

FROM nvidia/cuda:13.0.1-cudnn-runtime-ubuntu24.04 AS cuda
RUN apt-get update && apt-get install -y --no-install-recommends fontconfig-config fonts-dejavu-core && rm -rf /var/lib/apt/lists/*
COPY --from=build /usr/local/bin/node /usr/local/bin/node
COPY --from=build /source/image /opt/hilum
COPY --from=cuda-provider /source/provider /opt/hilum/dist/node_modules/onnxruntime-node/bin/napi-v6/linux/x64
ENV PATH=/opt/hilum/bin:$PATH NODE_ENV=production XDG_CACHE_HOME=/tmp/cache
USER 10001:10001
ENTRYPOINT ["hilum"]

FROM node:24-bookworm-slim AS cpu
# The font is for the legend of secondary captures.
RUN apt-get update && apt-get install -y --no-install-recommends fontconfig-config fonts-dejavu-core && rm -rf /var/lib/apt/lists/*
COPY --from=build /source/image /opt/hilum
ENV PATH=/opt/hilum/bin:$PATH NODE_ENV=production XDG_CACHE_HOME=/tmp/cache
USER 10001:10001
ENTRYPOINT ["hilum"]
