# What the function of Flotilla 0.3.0 composed from first-input.json, for a running
# environment named shop with each of these specs. Do not regenerate it with a later version.
Defaults:
  resources:
    addon-knative-serving:
      apiVersion: helm.crossplane.io/v1beta1
      kind: Release
      metadata:
        annotations:
          crossplane.io/external-name: knative-serving
        name: vcluster.shop.knative-serving
      spec:
        forProvider:
          chart:
            name: knative-serving
            repository: oci://example.com/charts
            version: 0.1.0
          namespace: knative-serving
          skipCreateNamespace: false
          values:
            config:
              domain:
                vcluster.internal: ""
              network:
                ingress-class: traefik.ingress.networking.knative.dev
        providerConfigRef:
          name: vcluster.shop
        rollbackLimit: 5
    addon-traefik:
      apiVersion: helm.crossplane.io/v1beta1
      kind: Release
      metadata:
        annotations:
          crossplane.io/external-name: traefik
        name: vcluster.shop.traefik
      spec:
        forProvider:
          chart:
            name: traefik
            repository: oci://example.com/charts
            version: 0.1.0
          namespace: traefik
          skipCreateNamespace: false
        providerConfigRef:
          name: vcluster.shop
        rollbackLimit: 5
    namespace:
      apiVersion: v1
      kind: Namespace
      metadata:
        labels:
          pod-security.kubernetes.io/enforce: baseline
        name: vcluster-shop
    provider-config:
      apiVersion: helm.crossplane.io/v1beta1
      kind: ProviderConfig
      metadata:
        name: vcluster.shop
      spec:
        credentials:
          secretRef:
            key: config
            name: vc-shop
            namespace: vcluster-shop
          source: Secret
    registration:
      apiVersion: flotilla.oam.dev/v1alpha1
      kind: ClusterRegistration
      metadata:
        annotations:
          flotilla.oam.dev/spec: 3b53c758a240f666
        name: shop
      spec:
        forProvider:
          attempts: 3
          checks:
          - deployments:
            - activator
            - autoscaler
            - controller
            - webhook
            name: knative-serving
            namespace: knative-serving
          - deployments:
            - traefik
            name: traefik
            namespace: traefik
          clusterSet: prod
          dnsTimeout: 5m
          kubeconfigSecretRef:
            key: config
            name: vc-shop
            namespace: vcluster-shop
    vcluster:
      apiVersion: helm.crossplane.io/v1beta1
      kind: Release
      metadata:
        annotations:
          crossplane.io/external-name: shop
        name: vcluster.shop
      spec:
        forProvider:
          chart:
            name: vcluster
            repository: https://charts.example.com
            version: 0.36.1
          namespace: vcluster-shop
          skipCreateNamespace: true
          values:
            controlPlane:
              distro:
                k8s:
                  image:
                    tag: v1.34.3
                  resources:
                    limits:
                      cpu: "1"
              proxy:
                extraSANs:
                - shop.vcluster-shop.svc
              statefulSet:
                image:
                  repository: loft-sh/vcluster-oss
                persistence:
                  volumeClaim:
                    retentionPolicy: Delete
            exportKubeConfig:
              server: https://shop.vcluster-shop.svc:443
            rbac:
              role:
                extraRules:
                - apiGroups:
                  - discovery.k8s.io
                  resources:
                  - endpointslices
                  verbs:
                  - create
                  - delete
                  - get
                  - list
                  - patch
                  - update
                  - watch
            sync:
              toHost:
                endpointSlices:
                  enabled: false
            telemetry:
              enabled: false
        providerConfigRef:
          name: flotilla
        rollbackLimit: 5
  spec:
    clusterSet: prod
    join:
      attempts: 3
      dnsTimeout: 5m
DomainAndValues:
  resources:
    addon-knative-serving:
      apiVersion: helm.crossplane.io/v1beta1
      kind: Release
      metadata:
        annotations:
          crossplane.io/external-name: knative-serving
        name: vcluster.shop.knative-serving
      spec:
        forProvider:
          chart:
            name: knative-serving
            repository: oci://example.com/charts
            version: 0.1.0
          namespace: knative-serving
          skipCreateNamespace: false
          values:
            config:
              autoscaler:
                max-scale: "5"
              domain:
                shop.example: ""
              network:
                ingress-class: traefik.ingress.networking.knative.dev
        providerConfigRef:
          name: vcluster.shop
        rollbackLimit: 5
    addon-traefik:
      apiVersion: helm.crossplane.io/v1beta1
      kind: Release
      metadata:
        annotations:
          crossplane.io/external-name: traefik
        name: vcluster.shop.traefik
      spec:
        forProvider:
          chart:
            name: traefik
            repository: oci://example.com/charts
            version: 0.1.0
          namespace: traefik
          skipCreateNamespace: false
        providerConfigRef:
          name: vcluster.shop
        rollbackLimit: 5
    namespace:
      apiVersion: v1
      kind: Namespace
      metadata:
        labels:
          pod-security.kubernetes.io/enforce: baseline
        name: vcluster-shop
    provider-config:
      apiVersion: helm.crossplane.io/v1beta1
      kind: ProviderConfig
      metadata:
        name: vcluster.shop
      spec:
        credentials:
          secretRef:
            key: config
            name: vc-shop
            namespace: vcluster-shop
          source: Secret
    registration:
      apiVersion: flotilla.oam.dev/v1alpha1
      kind: ClusterRegistration
      metadata:
        annotations:
          flotilla.oam.dev/spec: aab5bc2be67c5e4d
        name: shop
      spec:
        forProvider:
          checks:
          - deployments:
            - activator
            - autoscaler
            - controller
            - webhook
            name: knative-serving
            namespace: knative-serving
          - deployments:
            - traefik
            name: traefik
            namespace: traefik
          kubeconfigSecretRef:
            key: config
            name: vc-shop
            namespace: vcluster-shop
    vcluster:
      apiVersion: helm.crossplane.io/v1beta1
      kind: Release
      metadata:
        annotations:
          crossplane.io/external-name: shop
        name: vcluster.shop
      spec:
        forProvider:
          chart:
            name: vcluster
            repository: https://charts.example.com
            version: 0.36.1
          namespace: vcluster-shop
          skipCreateNamespace: true
          values:
            controlPlane:
              distro:
                k8s:
                  image:
                    tag: v1.34.3
                  resources:
                    limits:
                      cpu: "1"
              proxy:
                extraSANs:
                - shop.vcluster-shop.svc
              statefulSet:
                image:
                  repository: loft-sh/vcluster-oss
                persistence:
                  volumeClaim:
                    retentionPolicy: Delete
            exportKubeConfig:
              server: https://shop.vcluster-shop.svc:443
            logging:
              encoding: json
            rbac:
              role:
                extraRules:
                - apiGroups:
                  - discovery.k8s.io
                  resources:
                  - endpointslices
                  verbs:
                  - create
                  - delete
                  - get
                  - list
                  - patch
                  - update
                  - watch
            sync:
              toHost:
                endpointSlices:
                  enabled: false
            telemetry:
              enabled: false
        providerConfigRef:
          name: flotilla
        rollbackLimit: 5
  spec:
    addons:
      knative-serving:
        values:
          config:
            autoscaler:
              max-scale: "5"
    domain: shop.example
    values:
      logging:
        encoding: json
KnativeOff:
  resources:
    namespace:
      apiVersion: v1
      kind: Namespace
      metadata:
        labels:
          pod-security.kubernetes.io/enforce: baseline
        name: vcluster-shop
    provider-config:
      apiVersion: helm.crossplane.io/v1beta1
      kind: ProviderConfig
      metadata:
        name: vcluster.shop
      spec:
        credentials:
          secretRef:
            key: config
            name: vc-shop
            namespace: vcluster-shop
          source: Secret
    registration:
      apiVersion: flotilla.oam.dev/v1alpha1
      kind: ClusterRegistration
      metadata:
        annotations:
          flotilla.oam.dev/spec: 10d266c14c20eebd
        name: shop
      spec:
        forProvider:
          kubeconfigSecretRef:
            key: config
            name: vc-shop
            namespace: vcluster-shop
    vcluster:
      apiVersion: helm.crossplane.io/v1beta1
      kind: Release
      metadata:
        annotations:
          crossplane.io/external-name: shop
        name: vcluster.shop
      spec:
        forProvider:
          chart:
            name: vcluster
            repository: https://charts.example.com
            version: 0.36.1
          namespace: vcluster-shop
          skipCreateNamespace: true
          values:
            controlPlane:
              distro:
                k8s:
                  image:
                    tag: v1.34.3
                  resources:
                    limits:
                      cpu: "1"
              proxy:
                extraSANs:
                - shop.vcluster-shop.svc
              statefulSet:
                image:
                  repository: loft-sh/vcluster-oss
                persistence:
                  volumeClaim:
                    retentionPolicy: Delete
            exportKubeConfig:
              server: https://shop.vcluster-shop.svc:443
            rbac:
              role:
                extraRules:
                - apiGroups:
                  - discovery.k8s.io
                  resources:
                  - endpointslices
                  verbs:
                  - create
                  - delete
                  - get
                  - list
                  - patch
                  - update
                  - watch
            sync:
              toHost:
                endpointSlices:
                  enabled: false
            telemetry:
              enabled: false
        providerConfigRef:
          name: flotilla
        rollbackLimit: 5
  spec:
    addons:
      knative-serving:
        enabled: false
