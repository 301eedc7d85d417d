# Completion for dslc. It asks the compiler for its options and passes.
_dslc() {
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} words=
  # Bash splits --name=value at the sign.
  if [[ $word == = ]]; then
    word=
  elif [[ $before == = ]]; then
    before=${COMP_WORDS[COMP_CWORD - 2]}
  fi
  case $before in
  --emit) words="exe obj static shared c asm llvm ir ast tokens" ;;
  --backend) words="llvm c" ;;
  --dump-after | --passes) words=$("$1" --list-passes | cut -d' ' -f1 | sort -u) ;;
  *)
    if [[ $word == -* ]]; then
      words=$("$1" --help | grep -oE '^  --[a-z-]+')
    elif [[ $COMP_CWORD == 1 && -n $word ]]; then
      words="run view call check info import fmt lsp opt"
    fi
    ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -o default -F _dslc dslc
