# Alert rules for a lab that Prometheus scrapes as the job `vklab`. See docs/guides/operating.md.
# Every orchestrator of a lab reports the same census, so those rules take its `max`.
groups:
  - name: vklab
    rules:
      - alert: VklabDown
        expr: up{job="vklab"} == 0 or absent(up{job="vklab"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The lab gives no metrics
          description: The orchestrator or its database is down, or the token is revoked. Ask /readyz.

      - alert: VklabQueuesDown
        expr: vklab_queues_up == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The queues do not answer
          description: No run moves until Redis is back. Nothing is lost.

      - alert: VklabNoAgents
        expr: max by (job) (vklab_agents{state="connected"}) == 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: No agent is connected
          description: Every run will end unjudged.

      - alert: VklabDiskLow
        expr: vklab_disk_bytes{space="free"} / ignoring (space) vklab_disk_bytes{space="total"} < 0.1
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the data disk is free"
          description: Make room, or shorten the retention of logs.

      - alert: VklabDevicesQuarantined
        expr: max by (job) (vklab_quarantined_devices) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} devices are in quarantine"
          description: The lab has not brought them back by itself. The fleet page says why.

      - alert: VklabTasksStranded
        expr: max by (job) (vklab_stranded_tasks) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} tasks have no connected device"
          description: The queue on the dashboard says what they wait for.

      - alert: VklabQueueSlow
        expr: max by (job) (vklab_oldest_queued_run_age_seconds) > 3600
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: A run has waited for {{ $value | humanizeDuration }}
          description: The lab has more work than devices.

      - alert: VklabRunsUnjudged
        expr: |
          max by (job) (vklab_last_hour_runs{verdict="unjudged"}) >= 3
          > 0.2 * sum by (job) (max by (job, verdict) (vklab_last_hour_runs))
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} runs ended unjudged in the last hour"
          description: That is over a fifth of them. Each run says what let it down.

      - alert: VklabAttemptsFailing
        expr: |
          sum by (job) (max by (job, ending) (vklab_last_hour_attempts{ending=~"fault|lost"})) >= 5
          > 0.2 * sum by (job) (max by (job, ending) (vklab_last_hour_attempts))
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} attempts were lost or met a fault in the last hour"
          description: That is over a fifth of them. The fleet page has each device's faults.

      - alert: VklabNightNotRun
        expr: max by (job, state) (vklab_last_day_nights{state=~"failed|missed"}) > 0
        labels: { severity: warning }
        annotations:
          summary: A night did not start ({{ $labels.state }})
          description: "`vklab nights` says why."

      - alert: VklabGithubBehind
        expr: |
          max by (job) (vklab_github_waiting_events) > 0
          or max by (job) (vklab_github_paused_installations) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: The lab has been behind GitHub for half an hour
          description: Checks are late. The log has GitHub's replies.

      - alert: VklabStepsFailing
        expr: sum by (job, queue) (increase(vklab_step_failures_total[15m])) >= 3
        labels: { severity: warning }
        annotations:
          summary: The {{ $labels.queue }} step keeps failing
          description: Look for "A step failed" in the log.

      - alert: VklabRequestsFailing
        expr: |
          sum by (job) (rate(vklab_http_replies_total{status="5xx"}[5m]))
          / sum by (job) (rate(vklab_http_replies_total[5m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests fail"
          description: Look for "A request failed" in the log.
