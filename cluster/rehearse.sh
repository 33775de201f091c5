#!/usr/bin/env bash
# Runs `ray up` on three hosts made of Linux namespaces, then trains and backfills into SeaweedFS, and checks the outcome.
#
#   cluster/rehearse.sh cpu     on_premises.yaml with two CPU workers
#   cluster/rehearse.sh gpu     the same, but one worker claims a GPU that it does not have
#   cluster/rehearse.sh zero    the node types of ray_cluster.yaml, which the autoscaler must start from none
#
# Needs root, the project's environment first on the path, and the programs in NEEDED. A second argument names a folder
# to keep the logs in. Nothing here has a route out or sees another process, and all of it ends with this script.
set -euo pipefail

NEEDED=(python ray weed sshd ssh rsync cron crontab ip unshare ps)
NETWORK=10.77.0 # .1 is the user's machine and the S3 server
HOSTS=(head:10 first:11 second:12)
ISOLATED=(unshare --net --pid --mount --uts --fork --kill-child --mount-proc)
script=$(realpath "$0")

# Gives this mount namespace the folder $1 as its /tmp, with root's home in it, and nothing shared to write in.
move_in() {
    local root=$1 kept
    mkdir -p "$root/home"
    for kept in "${@:2}"; do # what is needed from the real /tmp stays where it is
        [[ $kept != /tmp/* ]] || mount --mkdir --bind "$kept" "$root/${kept#/tmp/}"
    done
    mount --rbind "$root" /tmp
    mount -t tmpfs tmpfs /dev/shm
    mount -t tmpfs tmpfs /run
    awk -F: -v OFS=: '$1 == "root" { $6 = "/tmp/home"; $7 = "/bin/bash" } 1' /etc/passwd >/tmp/passwd
    mount --bind /tmp/passwd /etc/passwd
    ip link set lo up
}

host() {
    local name=$1 address=$2 own=127.0.1.1 # as Debian and Ubuntu resolve a host's own name
    [ "$name" != head ] || own=$address    # with no default route, the head learns its address from its name
    move_in "/tmp/hosts/$name" "${@:3}"
    hostname "$name"
    printf '127.0.0.1 localhost\n%s %s\n' "$own" "$name" >/tmp/hosts
    mount --bind /tmp/hosts /etc/hosts
    mount -t tmpfs tmpfs /var/spool/cron
    mount -t tmpfs tmpfs /etc/cron.d # the real machine's jobs are not the rehearsal's to run
    mount --bind /dev/null /etc/crontab
    mkdir /run/sshd /var/spool/cron/crontabs
    until ip link show eth0 &>/dev/null; do sleep 0.1; done
    ip address add "$address/24" dev eth0
    ip link set eth0 up
    ssh-keygen -q -t ed25519 -N '' -f /tmp/host_key
    env -i "$(command -v sshd)" -D -e -f /dev/null -h /tmp/host_key -o AuthorizedKeysFile=/tmp/key.pub \
        -o StrictModes=no -o PasswordAuthentication=no -o UsePAM=yes &
    wait # as process 1, bash reaps the orphans that `ray start` leaves
}

user_machine() {
    local mode=$1 scratch=$2 repository entry name pythons
    repository=$(dirname "$(dirname "$script")")
    mapfile -t pythons < <(python -c 'import sys; print(sys.prefix, sys.base_prefix, sep="\n")')
    move_in "$scratch" "$repository" "${pythons[@]}" "$(dirname "$(command -v weed)")"
    export HOME=/tmp/home
    mkdir ~/.ssh
    ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/rahgnn
    ip link add switch type bridge
    ip address add "$NETWORK.1/24" dev switch
    ip link set switch up
    for entry in "${HOSTS[@]}"; do
        name=${entry%:*}
        install -D ~/.ssh/rahgnn.pub "/tmp/hosts/$name/key.pub"
        "${ISOLATED[@]}" "$script" --host "$name" "$NETWORK.${entry#*:}" "${pythons[@]}" &>"/tmp/$name.log" &
        while [ "/proc/$!/ns/net" -ef /proc/self/ns/net ]; do sleep 0.1; done
        ip link add "$name" type veth peer name eth0 netns $!
        ip link set "$name" master switch up
    done
    PYTHONPATH=$repository python "$repository/cluster/rehearsal.py" "$mode" "$NETWORK.1" "${HOSTS[@]/#*:/$NETWORK.}"
}

clean_up() {
    if [ -n "$logs" ]; then
        mkdir -p "$logs"
        (cd "$scratch" && find . -type f \( -name '*.log' -o -path '*/logs/*' \) -exec cp --parents -t "$logs" {} +)
    fi
    rm -rf --one-file-system "$scratch"
}

case ${1:-} in
--host) host "${@:2}" ;;
--user-machine) user_machine "${@:2}" ;;
cpu | gpu | zero)
    PATH=$PATH:/usr/sbin:/sbin
    [ "$EUID" = 0 ] || { echo "Namespaces need root." >&2 && exit 2; }
    for program in "${NEEDED[@]}"; do
        command -v "$program" >/dev/null || { echo "$program is not on the path." >&2 && exit 2; }
    done
    logs=${2:+$(realpath -m "$2")} scratch=$(mktemp -d)
    trap clean_up EXIT
    # An empty environment, so that neither real AWS keys nor a real cluster's address get in.
    env -i PATH="$PATH" LANG=C.UTF-8 "${ISOLATED[@]}" "$script" --user-machine "$1" "$scratch" </dev/null
    ;;
*) sed -n '2,9s/^# \?//p' "$script" >&2 && exit 2 ;;
esac
