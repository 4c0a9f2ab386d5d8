package arm

import (
	"strings"

	"github.com/rowmill/rowmill/internal/textfile"
)

// ReadText returns the content of a prompt's file, or of one of an arm's texts, as the arm is given it.
func ReadText(file string) (string, error) {
	content, err := textfile.Read(file)

	return strings.ReplaceAll(string(content), "\r\n", "\n"), err
}

// readTexts returns the contents of the arm's texts by name.
func (s *Spec) readTexts(dir string) (map[string]string, error) {
	texts := map[string]string{}

	for name, file := range s.Texts {
		var err error
		if texts[name], err = ReadText(within(dir, file)); err != nil {
			return nil, Mistake{"texts", err.Error()}
		}
	}

	return texts, nil
}
