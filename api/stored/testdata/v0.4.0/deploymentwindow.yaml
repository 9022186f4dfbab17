apiVersion: flotilla.oam.dev/v1alpha1
kind: DeploymentWindow
metadata:
  name: office-hours
spec:
  allow:
  - duration: 8h
    schedule: 0 9 * * mon-thu
    timeZone: Europe/Berlin
  clusterSets:
  - prod
  deny:
  - from: 2030-12-20T18:00
    timeZone: Europe/Berlin
    to: "2031-01-02"
  description: Office hours, except at the end of the year
