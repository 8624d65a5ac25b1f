# shellcheck shell=bash
# Installs the tools of this folder's scripts, which source this from here.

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

# install_locked NAME: installs the npm packages that the current folder's lock names.
install_locked() {
  [[ -d node_modules ]] || rm -f "$tools/$1.stamp"
  once "$1" "$(node_major) $(cksum package.json package-lock.json)" \
    npm ci --ignore-scripts --prefer-offline --no-audit --no-fund
}

install_npm_packages() {
  install_node
  install_locked npm-packages
  PATH=$PWD/node_modules/.bin:$PATH
  # Foundry's npm launchers would start a Node process for every command.
  local folder
  for folder in "$PWD"/node_modules/@foundry-rs/*/bin; do PATH=$folder:$PATH; done
}

# install_venv NAME REQUIREMENTS [PYTHON]: makes the Python environment $tools/NAME.
install_venv() {
  once "$1" "$(cksum "$2")" make_venv "$tools/$1" "$2" "${3:-python3}"
}

make_venv() {
  "$3" -m venv --clear "$1" && "$1/bin/pip" install --no-compile --disable-pip-version-check -r "$2"
}

# Runs Python 3.13, which Neo's packages need: from the path, from pyenv, or else from conda-forge.
python_3_13() {
  local version
  if python3.13 -c '' 2> /dev/null; then
    python3.13 "$@"
  elif version=$(pyenv latest 3.13 2> /dev/null); then
    PYENV_VERSION=$version pyenv exec python3.13 "$@"
  elif command -v micromamba > /dev/null; then
    once python 3.13 \
      micromamba create -y -p "$tools/python" --override-channels -c conda-forge python=3.13 &&
      "$tools/python/bin/python3.13" "$@"
  else
    echo "There is no Python 3.13, and no micromamba to install it with." >&2
    return 1
  fi
}

install_neo_venv() { install_venv neo neo/requirements.txt python_3_13; }

# Puts on PATH the .NET SDK that built the compiler's libraries, and a JDK 17.
install_sdks() {
  local dotnet=10.0.401 create=(micromamba create -y --override-channels -c conda-forge)
  if [[ $(dotnet --version 2> /dev/null) != "$dotnet" ]]; then
    once dotnet "$dotnet" "${create[@]}" -p "$tools/dotnet" "dotnet-sdk=$dotnet"
    export DOTNET_ROOT=$tools/dotnet/lib/dotnet
    PATH=$DOTNET_ROOT:$PATH
  fi
  if [[ $(javac -version 2>&1) != *"javac 17."* ]]; then
    once jdk 17 "${create[@]}" -p "$tools/jdk" openjdk=17
    PATH=$tools/jdk/lib/jvm/bin:$PATH
  fi
}

# install_programs NAME[:PACKAGE]...: installs from apt those that are not on PATH.
install_programs() {
  local name missing=()
  for name; do command -v "${name%:*}" > /dev/null || missing+=("${name#*:}"); done
  ((${#missing[@]})) || return 0
  rm -f "$tools/apt.stamp"
  once apt "${missing[*]}" sh -c 'apt-get update && apt-get install -y --no-install-recommends "$@"' - "${missing[@]}"
}
