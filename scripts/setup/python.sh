# shellcheck shell=bash
# Installs the Python packages for the independent reader and the linters, and puts them on PATH.

python_tools=$CACHE/python
if ! cmp -s scripts/requirements.txt "$python_tools/installed"; then
  python3 -m venv "$python_tools" &&
    "$python_tools/bin/pip" install --quiet --requirement scripts/requirements.txt &&
    cp scripts/requirements.txt "$python_tools/installed" || return 1
fi
export PYTHON_TOOLS=$python_tools/bin
