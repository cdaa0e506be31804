# shellcheck shell=bash
# Source this in bash to get the project's Python, test tools and `localhbase` package.

HBRIDGE_SOURCE=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
HBRIDGE_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/hbridge
export PATH=$HBRIDGE_CACHE/venv/bin:$PATH
export PYTHONPATH=$HBRIDGE_SOURCE/tools${PYTHONPATH:+:$PYTHONPATH}
export GEM_PATH=$HBRIDGE_CACHE/gems:${GEM_PATH-} # an empty last entry keeps Ruby's own folders
