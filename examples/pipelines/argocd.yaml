# A merge patch for Argo CD's ConfigMap argocd-cm. A KubeVela Application is then
# Healthy only once it has rolled out as it is now written. See docs/how-to/use-a-pipeline.md.
data:
  resource.customizations.health.core.oam.dev_Application: |
    local status = obj.status or {}
    local workflow = status.workflow or {}
    local phase = status.status
    local version = (obj.metadata.annotations or {})["app.oam.dev/publishVersion"]

    -- The status is about an earlier edit, or an earlier publishVersion.
    if obj.metadata.deletionTimestamp ~= nil or status.observedGeneration ~= obj.metadata.generation
        or (version ~= nil and version ~= workflow.appRevision) then
      return {status = "Progressing", message = "waiting for KubeVela to take up the latest change"}
    end

    -- What the first step in some phase says, or else KubeVela's own error.
    local function explain(stepPhase)
      for _, condition in ipairs(status.conditions or {}) do
        if condition.status == "False" and condition.message ~= nil then
          return condition.message
        end
      end
      for _, step in ipairs(workflow.steps or {}) do
        if step.phase == stepPhase and step.message ~= nil then
          return "step " .. step.name .. ": " .. step.message
        end
      end
      return workflow.message or phase
    end

    if phase == "workflowFailed" or phase == "workflowTerminated" then
      return {status = "Degraded", message = explain("failed")}
    elseif phase == "workflowSuspending" then
      return {status = "Suspended", message = explain("suspending")}
    elseif phase ~= "running" and phase ~= "unhealthy" then
      return {status = "Progressing", message = explain("running")}
    end

    local health = {status = "Healthy"}
    if phase == "unhealthy" then
      health = {status = "Progressing", message = "waiting for KubeVela to look again"}
    end
    for _, service in ipairs(status.services or {}) do
      if not service.healthy then
        local details = service.details or {}
        health = {status = "Progressing", message = service.name .. ": " .. (service.message or "not healthy")}
        -- Flotilla says of its own components whether they have failed or are still under way.
        if details.failure ~= nil or details.clusterSetRollout == nil then
          health.status = "Degraded"
          return health
        end
      end
    end
    return health
