#!/usr/bin/env bash
# What `ray up` and cron run on a machine of the cluster, on AWS and on premises alike.
set -euo pipefail
cd ~/rahgnn # a submitted job runs in the folder where the head was started
# shellcheck source=cluster/environment.sh
. cluster/environment.sh

PINS=cluster/pins.txt # written on the head, and sent to each worker with the code
LOGS=~/rahgnn-logs
JOIN_SECONDS=1200
read -ra start_flags <<<"${RAY_START_FLAGS:-}"

fail() {
    echo "rahgnn: $*" >&2
    exit 2
}

# Arguments go to pip.
set_up() {
    if [ -n "${PREPARED_ENVIRONMENT:-}" ]; then
        [ -x "$PREPARED_ENVIRONMENT/bin/ray" ] ||
            fail "PREPARED_ENVIRONMENT is $PREPARED_ENVIRONMENT, but $(hostname) has no bin/ray there."
    else
        [ -x ~/rahgnn-venv/bin/pip ] || "${PYTHON:-python3}" -m venv ~/rahgnn-venv
        python -m pip install --quiet --no-cache-dir --editable ".${EXTRAS:+[$EXTRAS]}" "$@"
    fi
    local line='. ~/rahgnn/cluster/environment.sh' # `ray exec`, `ray attach` and `ray down` need `ray` on the path
    grep -qsxF "$line" ~/.bashrc || printf '\n%s\n' "$line" >>~/.bashrc
}

schedule() {
    local job='bash ~/rahgnn/cluster/node.sh nightly' others
    command -v crontab >/dev/null || [ -n "${NIGHTLY:-}" ] || return 0
    command -v crontab >/dev/null || fail "The head has no cron. Install it, or empty NIGHTLY in cluster/settings.env."
    others=$(crontab -l 2>/dev/null | grep -vF "$job" || true)
    printf '%s\n' ${others:+"$others"} ${NIGHTLY:+"$NIGHTLY $job"} | crontab -
}

set_up_head() {
    [[ ${RAHGNN_CORPUS:-} != s3://my-exports/corpus && ${RAHGNN_STORE:-} != s3://my-answers/store ]] ||
        fail "Name your corpus and store in cluster/settings.env, and run \`ray up\` again."
    set_up
    # A worker that starts months from now must get the head's versions: Ray refuses any other of its own.
    [ -n "${PREPARED_ENVIRONMENT:-}" ] || python -m pip list --format=freeze --exclude-editable >"$PINS"
    [ ! -f cluster/rahgnn.toml ] || ln -sf cluster/rahgnn.toml .
    schedule
}

start_head() {
    ray stop
    ray start --head --port=6379 --num-cpus=0 --num-gpus=0 --dashboard-host=127.0.0.1 --disable-usage-stats \
        --autoscaling-config="$HOME/ray_bootstrap_config.yaml" "${start_flags[@]}"
}

start_worker() {
    # Left alone, torch offers other workers the address of this host's name, which Debian and Ubuntu make 127.0.1.1.
    local head interface
    head=$(getent ahostsv4 "$RAY_HEAD_IP" | awk 'NR == 1 { print $1 }')
    interface=$(ip -oneline route get "$head" | sed -E 's/.* dev ([^ ]+).*/\1/')
    export GLOO_SOCKET_IFNAME=${GLOO_SOCKET_IFNAME:-$interface}
    ray stop
    ray start --address="$RAY_HEAD_IP:6379" "${start_flags[@]}"
}

# On premises, a job plans for the machines that have joined when it starts. So `ray up` waits for them all.
await_workers() {
    python - "$JOIN_SECONDS" <<'PYTHON'
import json, pathlib, sys, time
import ray

wanted = json.loads((pathlib.Path.home() / "ray_bootstrap_config.yaml").read_text())["max_workers"]
deadline = time.monotonic() + int(sys.argv[1])
ray.init("auto", logging_level="ERROR", log_to_driver=False)
print(f"Waiting for {wanted} workers. `ray monitor` shows their set-up.", flush=True)
while (joined := sum(node["Alive"] for node in ray.nodes()) - 1) < wanted:
    if time.monotonic() > deadline:
        sys.exit(f"rahgnn: Only {joined} of {wanted} workers have joined. The cluster runs with those.")
    time.sleep(1)
PYTHON
}

# Silent unless it fails, so that cron mails failures alone.
nightly() {
    local log
    log=$LOGS/$(date -u +%Y-%m-%dT%H%M%SZ).log
    mkdir -p "$LOGS"
    find "$LOGS" -name '*.log' -mtime +30 -delete
    ray job submit --address=http://127.0.0.1:8265 -- python jobs/backfill.py >"$log" 2>&1 && return
    tail -n 20 "$log" >&2
    echo "rahgnn: The backfill failed. Its log is $log on $(hostname)." >&2
    exit 1
}

ulimit -n "$(ulimit -Hn)" # Ray holds a socket for each pair of workers
case ${1:-} in
set-up-head) set_up_head ;;
set-up-worker) set_up --constraint "$PINS" ;;
start-head) start_head ;;
start-worker) start_worker ;;
await-workers) await_workers ;;
nightly) nightly ;;
*) fail "Usage: node.sh set-up-head | set-up-worker | start-head | start-worker | await-workers | nightly" ;;
esac
