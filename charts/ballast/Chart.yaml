apiVersion: v2
name: ballast
description: Runs simplyblock block storage, and makes its maintenance safe
type: application
# `make dist` sets both versions.
version: 0.0.0-devel
appVersion: v0.0.0-devel
kubeVersion: ">=1.30.0-0"
home: https://github.com/ballast-storage/ballast
keywords: [storage, simplyblock, nvme, operator]
