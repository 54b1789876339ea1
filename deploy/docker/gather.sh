#!/bin/sh
# Gathers what an image needs from a built checkout into the folder named: the npm package, and its locked dependencies.
set -eu
mkdir -p "$1/bin"
tar -xzf "$(npm pack --ignore-scripts --silent)" -C "$1" --strip-components=1
mv node_modules "$1/"
rm -rf "$1/node_modules/@hilum" "$1/node_modules/.bin"
ln -s ../packages/cli/bin/hilum.js "$1/bin/hilum"
# Files keep the modes that they had in the clone, and the image is run by another user.
chmod -R a+rX "$1"
