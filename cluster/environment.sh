# shellcheck shell=bash disable=SC1090,SC1091,SC2034
# The environment of Ray, its jobs, cron and a login shell on a machine of the cluster. Sourced, not run.

set -a
. ~/rahgnn/cluster/settings.env
[ ! -f ~/rahgnn-machine.env ] || . ~/rahgnn-machine.env # what differs on this machine
PATH=${PREPARED_ENVIRONMENT:-$HOME/rahgnn-venv}/bin:$PATH
PYTHONPATH=$HOME/rahgnn # the code that `ray up` sent, whatever a prepared environment has installed
set +a
