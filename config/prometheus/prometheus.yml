global:
  scrape_interval: 30s
  evaluation_interval: 30s
  # Makes each alert's "runbook" a link:
  # external_labels: {gpu_manual: "https://wiki.example.org/gpu-selftest/docs/"}

rule_files:
  - gpu_selftest.rules.yml

scrape_configs:
  - job_name: collectd
    # collectd sets "instance" to the host that a value came from. Without this, every GPU would
    # seem to be in the central collectd's host.
    honor_labels: true
    static_configs:
      - targets: ["collectd.example.org:9103"]
