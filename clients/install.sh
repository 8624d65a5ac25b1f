# shellcheck shell=bash
# Installs the tools of `run` and `lint`, which source this from their own folder.

tools=$PWD/.tools
mkdir -p "$tools"

node_major() { node -p 'parseInt(process.versions.node)' 2> /dev/null || echo 0; }

# once NAME KEY COMMAND...: runs the command unless it last succeeded with the same key.
once() {
  local name=$1 key=$2 stamp=$tools/$1.stamp log=$tools/$1.log
  shift 2
  [[ -f $stamp && $(< "$stamp") == "$key" ]] && return
  echo "Installing $name"
  rm -f "$stamp"
  if ! "$@" > "$log" 2>&1; then
    cat "$log" >&2
    return 1
  fi
  echo "$key" > "$stamp"
}

# Hardhat needs Node 22 at install time too: an older npm leaves its native module out.
install_node() {
  if (($(node_major) < 22)) && command -v micromamba > /dev/null; then
    once node 22 micromamba create -y -p "$tools/node" --override-channels -c conda-forge nodejs=22
    PATH=$tools/node/bin:$PATH
  fi
}

install_npm_packages() {
  install_node
  [[ -d node_modules ]] || rm -f "$tools/npm-packages.stamp"
  once npm-packages "$(node_major) $(cksum package.json package-lock.json)" \
    npm ci --ignore-scripts --prefer-offline --no-audit --no-fund
  PATH=$PWD/node_modules/.bin:$PATH
  # Foundry's npm launchers would start a Node process for every command.
  local folder
  for folder in "$PWD"/node_modules/@foundry-rs/*/bin; do PATH=$folder:$PATH; done
}

# install_venv NAME REQUIREMENTS: makes the Python environment $tools/NAME.
install_venv() {
  once "$1" "$(cksum "$2")" make_venv "$tools/$1" "$2"
}

make_venv() {
  python3 -m venv --clear "$1" && "$1/bin/pip" install --no-compile --disable-pip-version-check -r "$2"
}
