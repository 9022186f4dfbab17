version: "2"

run:
  timeout: 20m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    # In internal/, each folder may import only those that come before it here.
    # So each rule denies one folder to all that come before it.
    depguard:
      rules:
        api:
          files: ["**/api/v1alpha1/*.go"]
          deny: [{pkg: github.com/flotilla-oam/flotilla}]
        input:
          files: ["**/internal/servingcert/**", "!$test"]
          deny: [{pkg: github.com/flotilla-oam/flotilla/internal/input}]
        kubevela:
          files: ["**/internal/{servingcert,input}/**", "!$test"]
          deny: [{pkg: github.com/flotilla-oam/flotilla/internal/kubevela}]
        fleet:
          files: ["**/internal/{servingcert,input,kubevela}/**", "!$test"]
          deny: [{pkg: github.com/flotilla-oam/flotilla/internal/fleet}]
        rollout:
          files: ["**/internal/{servingcert,input,kubevela,fleet}/**", "!$test"]
          deny: [{pkg: github.com/flotilla-oam/flotilla/internal/rollout}]
        overcommit:
          files: ["**/internal/{servingcert,input,kubevela,fleet,rollout}/**", "!$test"]
          deny: [{pkg: github.com/flotilla-oam/flotilla/internal/overcommit}]
        plan:
          files: ["**/internal/{servingcert,input,kubevela,fleet,rollout,overcommit}/**", "!$test"]
          deny: [{pkg: github.com/flotilla-oam/flotilla/internal/plan}]
        delivery:
          files: ["**/internal/{servingcert,input,kubevela,fleet,rollout,overcommit,plan}/**", "!$test"]
          deny: [{pkg: github.com/flotilla-oam/flotilla/internal/delivery}]
        vcluster:
          files: ["**/internal/{servingcert,input,kubevela,fleet,rollout,overcommit,plan,delivery}/**", "!$test"]
          deny: [{pkg: github.com/flotilla-oam/flotilla/internal/vcluster}]
        notification:
          files: ["**/internal/{servingcert,input,kubevela,fleet,rollout,overcommit,plan,delivery,vcluster}/**", "!$test"]
          deny: [{pkg: github.com/flotilla-oam/flotilla/internal/notification}]
        controller:
          files: ["**/internal/{servingcert,input,kubevela,fleet,rollout,overcommit,plan,delivery,vcluster,notification}/**", "!$test"]
          deny: [{pkg: github.com/flotilla-oam/flotilla/internal/controller}, {pkg: github.com/flotilla-oam/flotilla/providers}]
        view:
          files: ["**/internal/{servingcert,input,kubevela,fleet,rollout,overcommit,plan,delivery,vcluster,notification,controller}/**", "!$test"]
          deny: [{pkg: github.com/flotilla-oam/flotilla/internal/view}]
        clustertemplate:
          files: ["**/internal/{servingcert,input,kubevela,fleet,rollout,overcommit,plan,delivery,vcluster,notification,controller,view}/**", "!$test"]
          deny: [{pkg: github.com/flotilla-oam/flotilla/internal/clustertemplate}]
        ui:
          files: ["**/internal/{servingcert,input,kubevela,fleet,rollout,overcommit,plan,delivery,vcluster,notification,controller,view,clustertemplate}/**", "!$test"]
          deny: [{pkg: github.com/flotilla-oam/flotilla/internal/ui}]
        cli:
          files: ["**/internal/{servingcert,input,kubevela,fleet,rollout,overcommit,plan,delivery,vcluster,notification,controller,view,clustertemplate,ui}/**", "!$test"]
          deny: [{pkg: github.com/flotilla-oam/flotilla/internal/cli}]
  exclusions:
    generated: lax

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/flotilla-oam/flotilla
