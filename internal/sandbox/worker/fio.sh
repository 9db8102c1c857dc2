#!/bin/sh
# Stands in for fio. A simulated device holds its own latency, which this prints in fio's format.
for argument; do
	case $argument in --filename=*) device=${argument#*=} ;; esac
done
if ! read -r p50 p99 <"$device" || [ "$p50" = 0 ]; then
	echo "fio: io_u error on file $device: Input/output error" >&2
	exit 1
fi
printf '{
  "fio version" : "fio-3.33",
  "jobs" : [
    {
      "jobname" : "probe",
      "error" : 0,
      "write" : {
        "total_ios" : %d,
        "clat_ns" : {
          "percentile" : {
            "50.000000" : %d,
            "99.000000" : %d
          }
        }
      }
    }
  ]
}\n' $((30000000000 / p50 + 1)) "$p50" "$p99"
