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
        {{- if not .Values.openshift }}
        runAsUser: 65532
        {{- end }}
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
            {{- if .Values.tlsSecret }}
            - --entryPoints.public-tls.address=:8443
            - --entryPoints.public-tls.http.tls=true
            - --providers.file.directory=/tls
            - --providers.knative.publicEntrypoints=public,public-tls
            {{- else }}
            - --providers.knative.publicEntrypoints=public
            {{- end }}
            - --providers.knative.publicService.name=traefik
            - --providers.knative.publicService.namespace={{ .Release.Namespace }}
            # By default a changed route can wait 2 s, in which a bad release keeps its requests.
            - --providers.providersThrottleDuration=100ms
            - --providers.knative.privateEntrypoints=private
            - --providers.knative.privateService.name=traefik-internal
            - --providers.knative.privateService.namespace={{ .Release.Namespace }}
          readinessProbe:
            httpGet: {path: /ping, port: 8080}
            periodSeconds: 1
            failureThreshold: 6
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          {{- if .Values.tlsSecret }}
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        # Traefik watches only the folder of its configuration. With the
        # certificate in the same one, it sees that arrive and be renewed.
        - name: tls
          projected:
            sources:
              - configMap: {name: traefik-tls}
              - secret: {name: {{ quote .Values.tlsSecret }}, optional: true}
          {{- end }}
