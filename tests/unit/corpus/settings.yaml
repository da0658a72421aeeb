x-quiet: &a {when_busy: skip, slow: {cycles: 5}}
interval: 1h30m
probes: [sm, mem_read]
buffer: 512 MiB
slow:
  below_peak: 55.5%
state_dir: "/srv/state"
user: nobody
gpus:
  - match: 00000000:3B:00.0
    enabled: no
  - <<: *a
    match: "*H100*"
