apiVersion: apps/v1
kind: Deployment
metadata:
  name: traefik
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: traefik}
  template:
    metadata:
      labels: {app.kubernetes.io/name: traefik}
    spec:
      serviceAccountName: traefik
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: traefik
          image: {{ printf "%s/%s:v%s" .Values.image.registry .Values.image.repository .Chart.AppVersion | quote }}
          command: [traefik]
          args:
            - --global.checkNewVersion=false
            - --global.sendAnonymousUsage=false
            - --entryPoints.public.address=:8000
            - --entryPoints.private.address=:8001
            - --entryPoints.traefik.address=:8080
            - --ping
            - --experimental.knative
            - --providers.knative.publicEntrypoints=public
            - --providers.knative.publicService.name=traefik
            - --providers.knative.publicService.namespace={{ .Release.Namespace }}
            - --providers.knative.privateEntrypoints=private
            - --providers.knative.privateService.name=traefik-internal
            - --providers.knative.privateService.namespace={{ .Release.Namespace }}
          readinessProbe:
            httpGet: {path: /ping, port: 8080}
            periodSeconds: 2
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
