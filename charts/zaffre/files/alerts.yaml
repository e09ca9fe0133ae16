# Prometheus rules. An installation is told from another by the target labels `namespace` and `job`.
# docs/monitoring.md says what to do about each alert.
groups:
  - name: zaffre
    rules:
      - alert: ZaffreNoLeader
        expr: |
          group by (namespace, job) (last_over_time(zaffre_leader[1d]))
          unless on (namespace, job) zaffre_leader == 1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No replica of zaffre is acting.
          description: Every replica of {{ $labels.job }} is down, standing by, or unable to list its objects.

      - alert: ZaffreSeveralLeaders
        expr: sum by (namespace, job) (zaffre_leader) > 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Several replicas of zaffre are acting.
          description: "{{ $value }} replicas of {{ $labels.job }} write to Azure at once."

      - alert: ZaffreRestarting
        expr: changes(process_start_time_seconds[30m]) > 2 and on (namespace, job, instance) zaffre_build_info
        labels: {severity: warning}
        annotations:
          summary: zaffre keeps restarting.
          description: "{{ $labels.instance }} has restarted {{ $value }} times in 30 minutes."

      - alert: ZaffreObjectsFailing
        expr: |
          max by (namespace, job, group, kind, reason) (
            zaffre_objects_oldest_seconds{state="error", reason!~"Frozen|ReadOnly"}
          ) > 15 * 60
        labels: {severity: warning}
        annotations:
          summary: Objects need a change before they can become Ready.
          description: A {{ $labels.kind }} has shown {{ $labels.reason }} for {{ $value | humanizeDuration }}.

      - alert: ZaffreObjectsStuck
        expr: |
          max by (namespace, job, group, kind, reason) (
            zaffre_objects_oldest_seconds{state=~"working|warning", reason!~"Frozen|ReadOnly"}
          ) > 60 * 60
        labels: {severity: warning}
        annotations:
          summary: Objects have not become Ready within an hour.
          description: A {{ $labels.kind }} has shown {{ $labels.reason }} for {{ $value | humanizeDuration }}.

      # The alerts above go by conditions, and so are silent when no condition can be stored.
      - alert: ZaffreObjectsPending
        expr: sum by (namespace, job, group, kind) (zaffre_objects{state="pending"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: New or edited objects get no status.
          description: "{{ $value }} objects of kind {{ $labels.kind }} have no condition for their present spec."

      - alert: ZaffreWritesHeld
        expr: max by (namespace, job, reason) (zaffre_objects_oldest_seconds{reason=~"Frozen|ReadOnly"}) > 4 * 60 * 60
        labels: {severity: warning}
        annotations:
          summary: Writes to Azure have been held back for hours.
          description: An object has shown {{ $labels.reason }} for {{ $value | humanizeDuration }}.

      - alert: ZaffreDeletionHeld
        expr: |
          max by (namespace, job, group, kind, reason) (
            zaffre_objects_oldest_seconds{reason=~"Deletion(Protected|NeedsConsent|Delayed|BlockedBy.*)"}
          ) > 5 * 60
        labels: {severity: warning}
        annotations:
          summary: An object was deleted, and zaffre is holding back the deletion of its resource.
          description: A {{ $labels.kind }} has shown {{ $labels.reason }} for {{ $value | humanizeDuration }}.

      - alert: ZaffreForeignObjects
        expr: sum by (namespace, job) (zaffre_objects{state="foreign"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Objects are left to another installation.
          description: "{{ $value }} objects in the namespaces of {{ $labels.job }} name another operator."

      - alert: ZaffreOperationSlow
        expr: max by (namespace, job, group, kind) (zaffre_operations_oldest_seconds) > 2 * 60 * 60
        labels: {severity: warning}
        annotations:
          summary: An operation in Azure does not end.
          description: An operation for a {{ $labels.kind }} has run for {{ $value | humanizeDuration }}.

      - alert: ZaffreChangesWaiting
        expr: max by (namespace, job) (zaffre_queue_oldest_seconds{priority="change"}) > 60
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Changes wait for their turn.
          description: A changed object has waited {{ $value | humanizeDuration }} for its pass.

      - alert: ZaffreRechecksBehind
        expr: max by (namespace, job) (zaffre_queue_oldest_seconds{priority="recheck"}) > 30 * 60
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Checks for drift are overdue.
          description: A check is {{ $value | humanizeDuration }} late.

      - alert: ZaffreBudgetSpent
        expr: |
          min by (namespace, job, subscription, bucket) (
            avg_over_time(zaffre_budget_remaining_requests[15m]) / zaffre_budget_size_requests
          ) < 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: ARM's request limit sets the pace.
          description: >-
            The {{ $labels.bucket }} bucket of subscription {{ $labels.subscription }} is
            {{ $value | humanizePercentage }} full on average.

      - alert: ZaffreThrottled
        expr: sum by (namespace, job, bucket, limiter) (increase(zaffre_throttled_requests_total[10m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Azure keeps throttling zaffre.
          description: The {{ $labels.limiter }} limit on {{ $labels.bucket }} requests has been met for 30 minutes.

      - alert: ZaffreAzureFailing
        expr: |
          sum by (namespace, job) (
            rate(azure_failed_requests_total[10m]) or rate(azure_successful_requests_total{responseCode=~"5.."}[10m])
          )
          / sum by (namespace, job) (rate(azure_requests_time_seconds_count[10m])) > 0.25
          and on (namespace, job) zaffre_build_info
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Requests to Azure fail.
          description: "{{ $value | humanizePercentage }} of the requests get a server error or no answer."

      - alert: ZaffreDriftRecurring
        expr: sum by (namespace, job, controller) (increase(zaffre_drift_repairs_total[6h])) > 5
        labels: {severity: warning}
        annotations:
          summary: Something keeps changing resources that zaffre manages.
          description: '{{ $value | printf "%.0f" }} changes to {{ $labels.controller }} were undone in 6 hours.'
