apiVersion: v2
name: hilum
description: Chest X-ray triage. Research software, not a cleared medical device.
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: '>=1.27.0-0'
