apiVersion: flotilla.oam.dev/v1alpha1
kind: RolloutRequest
metadata:
  name: shop-promote
  namespace: default
spec:
  action: promote
  application: shop
  full: true
  revision: shop-v2
  user: admin
