apiVersion: flotilla.oam.dev/v1alpha1
kind: RolloutRequest
metadata:
  name: shop-bypass
  namespace: default
spec:
  action: bypass
  application: shop
  reason: The checkout is down
  revision: shop-v2
  user: admin
