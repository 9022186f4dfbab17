apiVersion: v2
name: traefik
description: Traefik as the ingress of Knative Serving, and as nothing else.
# Packaging sets the version to the addon's.
version: 0.0.0
appVersion: 3.7.1
