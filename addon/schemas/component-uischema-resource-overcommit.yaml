- {jsonKey: memoryRequestToLimitPercent, sort: 1, label: Memory request (% of its limit), validate: {min: 1, max: 100}}
- {jsonKey: limitCPUToMemoryPercent, sort: 2, label: CPU limit (% of the memory limit), validate: {min: 1, max: 10000}}
- {jsonKey: cpuRequestToLimitPercent, sort: 3, label: CPU request (% of its limit), validate: {min: 1, max: 100}}
- {jsonKey: mode, sort: 4, style: {colSpan: 12}}
- {jsonKey: port, sort: 5, style: {colSpan: 12}}
# A form would write the default into the Application, where no upgrade of the addon reaches it.
- {jsonKey: image, disable: true}
- {jsonKey: imagePullSecrets, sort: 6, label: Pull Secrets}
