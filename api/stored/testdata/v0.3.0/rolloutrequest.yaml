apiVersion: flotilla.oam.dev/v1alpha1
kind: RolloutRequest
metadata:
  creationTimestamp: "2026-12-27T13:37:37Z"
  generateName: shop-approve-
  generation: 1
  name: shop-approve-q2db8
  namespace: default
  ownerReferences:
  - apiVersion: core.oam.dev/v1beta1
    kind: Application
    name: shop
    uid: d746dd70-779b-4344-b705-665444152b24
  resourceVersion: "2898"
  uid: 8df17412-ad6a-4d89-85c1-b35813f409e2
spec:
  action: approve
  application: shop
  revision: shop-v2
  set: prod
  user: admin
status:
  answer: Accepted
  message: approved set prod for revision shop-v2
