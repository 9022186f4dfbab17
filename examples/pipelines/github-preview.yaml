# A preview for each pull request. Save this as .github/workflows/preview.yaml.
#
# The repository needs the secret PREVIEW_KUBECONFIG, for a user who has only the role flotilla-previewer,
# and the variable FLOTILLA_URL, which is where to download the CLI's archive for linux/amd64.
name: preview

on:
  pull_request:
    types: [opened, reopened, synchronize, closed]

permissions: {}

# One run at a time for each pull request, so that an older commit cannot replace a newer one.
concurrency:
  group: preview-${{ github.event.number }}

env:
  PREVIEW: pr-${{ github.event.number }}
  NAMESPACE: default

jobs:
  preview:
    # A fork's pull request gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    permissions: {contents: read, packages: write}
    steps:
      - name: Set up the CLI
        env:
          FLOTILLA_URL: ${{ vars.FLOTILLA_URL }}
          PREVIEW_KUBECONFIG: ${{ secrets.PREVIEW_KUBECONFIG }}
        run: |
          curl --fail --silent --show-error --location "$FLOTILLA_URL" | tar --extract --gzip --directory "$RUNNER_TEMP" flotilla
          echo "$RUNNER_TEMP" >> "$GITHUB_PATH"
          (umask 077 && printf '%s\n' "$PREVIEW_KUBECONFIG" > "$RUNNER_TEMP/kubeconfig")
          echo "KUBECONFIG=$RUNNER_TEMP/kubeconfig" >> "$GITHUB_ENV"

      - if: github.event.action != 'closed'
        uses: actions/checkout@v4

      - name: Build the image
        if: github.event.action != 'closed'
        env:
          TOKEN: ${{ github.token }}
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}:$GITHUB_SHA"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          docker build --tag "$image" .
          docker push "$image"
          echo "IMAGE=$image" >> "$GITHUB_ENV"

      - name: Create or update the preview
        if: github.event.action != 'closed'
        run: |
          flotilla preview up "$PREVIEW" -n "$NAMESPACE" -f app.yaml --like staging --ttl 48h --image "storefront=$IMAGE" -o json > preview.json
          jq --raw-output '.urls[] | "- [\(.component)](\(.url))"' preview.json >> "$GITHUB_STEP_SUMMARY"

      - name: Delete the preview
        if: github.event.action == 'closed'
        run: flotilla preview down "$PREVIEW" -n "$NAMESPACE"
