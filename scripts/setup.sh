# shellcheck shell=bash
# Sourced by the other scripts: moves to the project's root, and installs what they need.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
PATH=$PATH:/usr/sbin:/sbin
# The newest Postgres, as `flashsale demo` would choose.
for folder in /usr/lib/postgresql/*/bin /opt/homebrew/opt/postgresql@17/bin /usr/local/opt/postgresql@17/bin; do
  if [[ -d $folder ]]; then postgres_folder=:$folder; fi
done
PATH=$PATH${postgres_folder:-}
target=${CARGO_TARGET_DIR:-$PWD/target}

fail() {
  echo "$*" >&2
  exit 1
}

require_rust() {
  local needed found
  needed=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
  command -v cargo >/dev/null || fail "Rust $needed or later is needed. Install it from https://rustup.rs"
  found=$(rustc --version | cut -d' ' -f2)
  [[ $(printf '%s\n' "$needed" "$found" | sort -V | head -n 1) == "$needed" ]] ||
    fail "Rust $needed or later is needed, and this is $found. Run: rustup update stable"
}

require_node() {
  local needed found
  needed=$(sed -n 's/.*"node": ">=\(.*\)"/\1/p' package.json)
  found=$(node -p 'parseInt(process.versions.node)' 2>/dev/null) || found=0
  ((found >= needed)) || fail "Node.js $needed or later is needed. Install it from https://nodejs.org"
}

is_present() {
  case $1 in
    /*) [[ -e $1 ]] ;;
    venv) python3 -c 'import ensurepip' 2>/dev/null ;;
    *) command -v "$1" >/dev/null ;;
  esac
}

# Takes PROGRAM:APT_PACKAGE:BREW_PACKAGE triples, and installs the packages of the programs that are
# missing. A program with no Homebrew package is needed only on Linux.
require_programs() {
  local missing=() entry program apt brew
  for entry in "$@"; do
    IFS=: read -r program apt brew <<<"$entry"
    if is_present "$program"; then continue; fi
    if [[ $OSTYPE != darwin* ]]; then missing+=("$apt"); elif [[ -n $brew ]]; then missing+=("$brew"); fi
  done
  if ((${#missing[@]} == 0)); then return; fi

  echo "Installing what is missing: ${missing[*]}" >&2
  if [[ $OSTYPE == darwin* ]]; then
    brew install "${missing[@]}"
    return
  fi
  command -v apt-get >/dev/null || fail "There is no apt-get here. Install the equivalents of: ${missing[*]}"
  local install="apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ${missing[*]}"
  # Debian starts a server when it is installed, some on every interface. Only the programs are wanted.
  for apt in "${missing[@]}"; do
    if [[ -d /run/systemd/system && $apt =~ ^(redis-server|postgresql|nginx|pgbouncer|prometheus|keepalived)$ ]]; then
      install+=" && systemctl disable --now $apt"
    fi
  done
  if ((EUID == 0)); then
    sh -c "$install"
  else
    { command -v sudo >/dev/null && sudo sh -c "$install"; } || fail "Run this as root, then try again:
  $install"
  fi
}

# shellcheck disable=SC2034 # Used by the scripts that source this one.
servers=(cc:build-essential: redis-server:redis-server:redis initdb:postgresql:postgresql@17 nginx:nginx:nginx)
# shellcheck disable=SC2034
test_tools=(
  curl:curl:curl git:git:git script:bsdutils: pgrep:procps: openssl:openssl:openssl wrk:wrk:wrk pgbouncer:pgbouncer:pgbouncer faketime:faketime:libfaketime
  chromedriver:chromium-driver:chromedriver /usr/lib/chromium/chrome-sandbox:chromium-sandbox: chromium-headless-shell:chromium-headless-shell:
  venv:python3-venv:python
  firefox:firefox-esr:firefox WebKitWebDriver:webkit2gtk-driver: xvfb-run:xvfb: xauth:xauth:
)

# shellcheck disable=SC2034
lint_tools=(
  luacheck:lua-check:luacheck shellcheck:shellcheck:shellcheck keepalived:keepalived:
  promtool:prometheus:prometheus systemd-analyze:systemd:
)

# Python tools at the versions in scripts/requirements.txt, in an environment under target/.
require_python_tools() {
  if ! cmp -s scripts/requirements.txt "$target/tools/requirements.txt"; then
    echo "Installing into $target/tools: $(xargs <scripts/requirements.txt)" >&2
    python3 -m venv "$target/tools"
    "$target/tools/bin/pip" install --quiet -r scripts/requirements.txt
    cp scripts/requirements.txt "$target/tools/"
  fi
  PATH=$target/tools/bin:$PATH
}

require_node_tools() {
  require_node
  [[ node_modules/.package-lock.json -nt package-lock.json ]] || npm ci --no-audit --no-fund
}

# Takes PROGRAM, a conda-forge package that Debian lacks, and then a command that installs it another way.
require_conda_program() {
  local program=$1 folder=$target/programs/$1
  shift
  PATH=$PATH:$folder/bin
  if is_present "$program"; then return; fi
  echo "Installing $program into $folder" >&2
  if is_present micromamba; then micromamba create --quiet --yes -p "$folder" -c conda-forge "$program"; else "$@"; fi
}

# Takes COMMIT, and optionally --release. Builds the binaries of that release under target/tmp.
require_released_build() {
  local commit=$1 directory=$target/tmp/released-$1 profile=debug
  shift
  if [[ ${1-} == --release ]]; then profile=release; fi
  if [[ -x $directory/$profile/flashsale && -x $directory/$profile/flashsale-worker ]]; then return; fi
  git cat-file -e "$commit" || fail "The commit $commit of a release is missing. Run: git fetch --unshallow"
  echo "Building the released version in $directory" >&2
  mkdir -p "$directory/source"
  git archive "$commit" | tar -x -C "$directory/source"
  cargo build --locked --quiet --manifest-path "$directory/source/Cargo.toml" --target-dir "$directory" \
    --config 'profile.dev.package."*".opt-level=0' "$@"
}

# Each test starts a Redis and a Postgres, whose syncs to a shared disk would stall the others.
# Tests kill processes, never the machine, so a disk would prove nothing more.
use_memory_for_temporary_files() {
  local free_kb options
  free_kb=$(df --output=avail /dev/shm 2>/dev/null | tail -n 1) || return 0
  options=$(findmnt --noheadings --output OPTIONS /dev/shm) || return 0
  if ((free_kb < 4000000)) || [[ $options == *noexec* ]]; then return 0; fi
  # Browsers that a test kills do not delete their profiles.
  TMPDIR=$(mktemp -d /dev/shm/test.XXXX)
  export TMPDIR
  trap 'rm -rf "$TMPDIR"' EXIT
  # Under root, Postgres and nginx run as other users.
  chmod 1777 "$TMPDIR"
}

export PATH
