#!/bin/sh
# Stands between BOINC's wrapper and a plain program, and gives it the task that `stoker run` or `stoker sweep` would.
# Usage: launcher cpu|cuda|opencl PROGRAM [THREADS]    A PROGRAM with a slash lies in the slot; any other is installed.
#
# The file `task` has one instruction a line, and is never run as a script. `text`, `slot` and `device` add to a
# word, which the next other instruction uses up. This script's variables keep out of the way of the task's.
set -eu
stoker_api=$1 stoker_program=$2 stoker_threads=${3-} stoker_slot=$PWD
export PATH="${PATH:+$PATH:}/usr/local/bin:/usr/bin:/bin"

refuse() {
  echo "stoker: $*" >&2
  exit 126
}
says() { grep -qx "$1" "$stoker_slot/task"; }
from_client() { sed -n "s|.*<$1>\\([0-9][0-9]*\\)</$1>.*|\\1|p" init_data.xml | head -n 1; }

says end || refuse "the task's description is cut short"
says resumable || rm -rf work given result
mkdir -p work given result/files

stoker_device=
case $stoker_api in
  cuda) stoker_device=$(from_client gpu_device_num) ;;
  opencl) stoker_device=$(from_client gpu_opencl_dev_index) ;;
esac
[ "$stoker_api" = cpu ] || stoker_device=${stoker_device:-0}

stoker_folder=$stoker_slot/result/files
if says sweep; then
  stoker_folder=$stoker_slot/work
  # NVIDIA's OpenCL hides cards as its CUDA does.
  if [ "$stoker_api" = opencl ] && grep -q '<gpu_type>NVIDIA<' init_data.xml; then
    stoker_api=cuda stoker_device=$(from_client gpu_device_num)
  fi
  case $stoker_api in
    cpu) export CUDA_VISIBLE_DEVICES= ;;
    cuda)
      # The client counts within its own list, if it has one.
      [ -z "${CUDA_VISIBLE_DEVICES-}" ] ||
        stoker_device=$(echo "$CUDA_VISIBLE_DEVICES," | cut -d, -f $((stoker_device + 1)))
      export CUDA_VISIBLE_DEVICES="$stoker_device"
      stoker_device=0
      ;;
  esac
fi

case $stoker_program in
  */*)
    stoker_program=$stoker_slot/$stoker_program
    chmod +x "$stoker_program"
    ;;
esac
export LD_LIBRARY_PATH="$stoker_slot/app:$stoker_slot${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"

# Makes room for a file of the task's at the word.
make_way() {
  case /$stoker_word/ in
    */../*) refuse "a file would lie outside the task's folder" ;;
    /given/* | /work/*) mkdir -p "./${stoker_word%/*}" ;;
    *) refuse "a file would lie outside the task's folder" ;;
  esac
}

# A copy, since equal files travel as one, and a task that starts over must find each as it was sent.
place() { [ -e "$stoker_word" ] || { cp "$1" stoker_part && mv stoker_part "$stoker_word"; }; }

# What was packed with a sweep's program lies in the folder that it runs in, unless the task has brought its own.
link_packed_files() {
  for stoker_file in "$stoker_slot"/app/*; do
    [ ! -e "$stoker_file" ] || [ -e "work/${stoker_file##*/}" ] || ln -s "$stoker_file" work/
  done
}

run_task() {
  stoker_word=
  while IFS= read -r stoker_line; do
    case $stoker_line in
      'text '*\\*)
        stoker_line=$(printf '%b.' "${stoker_line#text }")
        stoker_word=$stoker_word${stoker_line%.}
        continue
        ;;
      'text '*) stoker_word=$stoker_word${stoker_line#text } && continue ;;
      slot) stoker_word=$stoker_word$stoker_slot && continue ;;
      device) stoker_word=$stoker_word$stoker_device && continue ;;
      'file '*) make_way && place "given_${stoker_line#file }" ;;
      executable) make_way && chmod +x "$stoker_word" ;;
      folder) make_way && mkdir -p "$stoker_word" ;;
      input) make_way && ln -sfn "$stoker_slot/$stoker_word" result/files/in ;;
      link_packed_files) link_packed_files ;;
      argument) set -- "$@" "$stoker_word" ;;
      threads_flag) [ -z "$stoker_threads" ] || set -- "$@" --nthreads "$stoker_threads" ;;
      device_flag) [ -z "$stoker_device" ] || set -- "$@" --device "$stoker_device" ;;
      variable) export "${stoker_word?}" ;;
      'job '* | sweep | resumable | end) ;;
      *) refuse "this version was packed by an older Stoker, and does not know \"$stoker_line\"; pack it again" ;;
    esac || refuse "cannot carry out \"$stoker_line\" for $stoker_word"
    stoker_word=
  done < task
  cd "$stoker_folder" && exec "$stoker_program" "$@"
}

stoker_status=0
(flock -s 9 && run_task) 9> held < /dev/null >> result/stdout.txt 2>> result/stderr.txt || stoker_status=$?
# What a script has left running holds that lock too, and may still be writing.
if [ "$stoker_status" -eq 0 ] && ! flock -w 10 held true; then
  echo "stoker: it left processes running for more than 10 s; have the program wait for them, or end them" >> result/stderr.txt
  ! says sweep || stoker_status=1
fi

# After a failure a client stops work for a minute or more, so the program's own failures go back as results.
# Only one that could not start, or was killed, may be this host's fault and do better on another.
if [ "$stoker_status" -eq 126 ] || [ "$stoker_status" -eq 127 ] || [ "$stoker_status" -eq 137 ]; then
  # Such a task uploads nothing, and the client reports about 60 kB of this.
  {
    printf '\n[stoker: stdout]\n'
    tail -c 10000 result/stdout.txt
    printf '\n[stoker: stderr]\n'
    tail -c 30000 result/stderr.txt
    printf '\n[stoker: exit status %d]\n' "$stoker_status"
  } >&2
  exit "$stoker_status"
fi
echo "$stoker_status" > result/status
says sweep || rm -f result/files/in
unset TAR_OPTIONS
cd result
exec tar -cf ../result.tar .
