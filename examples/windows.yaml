# When rollouts may start on the members of the ClusterSet prod. A cluster is open only while all of its windows are.
apiVersion: flotilla.oam.dev/v1alpha1
kind: DeploymentWindow
metadata:
  name: office-hours
spec:
  clusterSets: [prod]
  description: Monday to Thursday, 9 to 17 in Berlin
  allow:
    - {schedule: "0 9 * * mon-thu", duration: 8h, timeZone: Europe/Berlin}
---
apiVersion: flotilla.oam.dev/v1alpha1
kind: DeploymentWindow
metadata:
  name: year-end
spec:
  clusterSets: [prod]
  description: Year-end freeze
  deny:
    - {from: "2030-12-20T18:00", to: "2031-01-01", timeZone: Europe/Berlin}
