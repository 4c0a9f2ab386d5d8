package split

import "fmt"

func backtracking(expression string) (Pattern, error) {
	return nil, fmt.Errorf("the pattern %q is not supported", expression)
}
