# The kernel's NVMe target in the part of simplyblock, and the CSI driver's part on the host.
# A port's number is both its name and its TCP port, on the guest's loopback address.
nvmet=/sys/kernel/config/nvmet

# await COMMAND...
await() {
  for _ in $(seq 600); do
    "$@" && return
    sleep 0.1
  done
  echo "gave up waiting for: $*"
  return 1
}

# subsystem NQN
subsystem() {
  mkdir "$nvmet/subsystems/$1"
  echo 1 >"$nvmet/subsystems/$1/attr_allow_any_host"
}

# namespace NQN NSID FILE [ATTRIBUTE VALUE]
namespace() {
  local dir=$nvmet/subsystems/$1/namespaces/$2
  mkdir "$dir"
  [ -b "$3" ] || { truncate -s 1G "$3" && echo 1 >"$dir/buffered_io"; }
  printf %s "$3" >"$dir/device_path"
  [ -z "$4" ] || printf %s "$5" >"$dir/$4"
  echo 1 >"$dir/enable"
}

# admit_only NQN HOSTNQN
admit_only() {
  echo 0 >"$nvmet/subsystems/$1/attr_allow_any_host"
  mkdir "$nvmet/hosts/$2"
  ln -s "$nvmet/hosts/$2" "$nvmet/subsystems/$1/allowed_hosts/"
}

# slow_disk NAME NANOSECONDS prints the device of a disk on which each request takes that long.
slow_disk() {
  local dir=/sys/kernel/config/nullb/$1
  mkdir "$dir"
  echo 2 >"$dir/irqmode"
  echo "$2" >"$dir/completion_nsec"
  echo 1 >"$dir/power"
  if [ -b "/dev/$1" ]; then echo "/dev/$1"; else echo "/dev/nullb$(cat "$dir/index")"; fi
}

# listen PORT NQN ANA_STATE
listen() {
  local dir=$nvmet/ports/$1
  mkdir -p "$dir"
  echo ipv4 >"$dir/addr_adrfam"
  echo tcp >"$dir/addr_trtype"
  echo 127.0.0.1 >"$dir/addr_traddr"
  echo "$1" >"$dir/addr_trsvcid"
  echo "$3" >"$dir/ana_groups/1/ana_state"
  ln -s "$nvmet/subsystems/$2" "$dir/subsystems/"
}

# controller PORT prints the host's sysfs folder for a path, if it has one.
controller() {
  local address
  address=$(grep -lE "trsvcid=$1(,|$)" /sys/class/nvme/*/address 2>/dev/null) || true
  echo "${address%/address}"
}

# path PORT prints what the host knows of a path.
path() {
  local dir=$(controller "$1")
  if [ -z "$dir" ]; then echo none; else echo $(cat "$dir/state" "$dir"/nvme*/ana_state 2>/dev/null); fi
}

path_is() { path "$1" | grep -qx "$2"; }

# device PORT prints the block device of the first namespace behind a path.
device() { echo "/dev/$(basename "$(controller "$1")"/nvme*n1 | sed 's/c[0-9]*//')"; }

# attach PORT NQN [OPTIONS]. The keep-alive outlasts the pauses of a busy test machine.
attach() {
  echo "nqn=$2,transport=tcp,traddr=127.0.0.1,trsvcid=$1,keep_alive_tmo=120${3:+,$3}" >/dev/nvme-fabrics
  await path_is "$1" "live $(cat "$nvmet/ports/$1/ana_groups/1/ana_state")"
}

# turn PORT ANA_STATE changes a connected path.
turn() {
  echo "$2" >"$nvmet/ports/$1/ana_groups/1/ana_state"
  await path_is "$1" "live $2"
}

# cut PORT takes the node behind a connected path away.
cut() {
  rm "$nvmet/ports/$1"/subsystems/*
  await path_is "$1" "connecting.*"
}

# write_blocks DEVICE writes each block's number into it, past the cache, until /tmp/stop exists.
# The numbers that were acknowledged are in /tmp/written.
write_blocks() {
  local block=0
  until [ -e /tmp/stop ]; do
    printf %04096d $block | dd of="$1" bs=4096 seek=$block iflag=fullblock oflag=direct conv=notrunc status=none
    echo $((block++)) >>/tmp/written
    sleep 0.05
  done
}

written() { wc -l </tmp/written; }
has_written() { [ "$(written)" -ge "$1" ]; }
