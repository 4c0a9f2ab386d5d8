// Package pipe is the Go end of the pipe through which the Python tests ask a program.
package pipe

import (
	"bufio"
	"encoding/json"
	"os"
)

// Serve answers each line of JSON on the standard input with one on the standard output, until the input ends. An
// error from handle is an answer too: an object with just the field `error`.
func Serve[Request, Answer any](handle func(Request) (Answer, error)) error {
	requests, answers := json.NewDecoder(bufio.NewReader(os.Stdin)), json.NewEncoder(os.Stdout)

	for requests.More() {
		var request Request
		if err := requests.Decode(&request); err != nil {
			return err
		}

		answer, err := handle(request)
		if err != nil {
			err = answers.Encode(map[string]string{"error": err.Error()})
		} else {
			err = answers.Encode(answer)
		}

		if err != nil {
			return err
		}
	}

	return nil
}
