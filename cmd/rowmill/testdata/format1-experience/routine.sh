read -r request

case $request in
*'+'*) echo yes ;;
*) echo no ;;
esac
