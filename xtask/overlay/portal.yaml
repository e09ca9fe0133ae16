kinds:
  Dashboard:
    type: Microsoft.Portal/dashboards
    versions: [v20250401preview]
    storage: v20250401preview
    fields:
      properties: [nested]
