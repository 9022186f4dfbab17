package input

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
)

// A FileError is an error that stops a file from being read. Line is zero unless ErrorAt made it.
type FileError struct {
	Position Position
	Err      error
}

// ErrorInFile returns a FileError that starts with the name of a file.
func ErrorInFile(file string, err error) error {
	return FileError{Position{File: file}, err}
}

// ErrorAt returns a FileError that starts with a file and a line.
func ErrorAt(at Position, format string, args ...any) error {
	return FileError{at, fmt.Errorf(format, args...)}
}

func (e FileError) Error() string {
	if e.Position.Line == 0 {
		return e.Position.File + ": " + e.Err.Error()
	}
	return e.Position.String() + ": " + e.Err.Error()
}

func (e FileError) Unwrap() error { return e.Err }

// parserError matches the YAML library's syntax errors, which have their line only as text.
var parserError = regexp.MustCompile(`(?s)^yaml: line (\d+): (.*)$`)

// AsProblem returns the error with its file, line and message in separate fields.
func (e FileError) AsProblem() FileProblem {
	problem := FileProblem{Position: e.Position, Problem: Problem{Message: e.Err.Error()}}
	if onLine, ok := errors.AsType[lineError](e.Err); ok {
		problem.Line, problem.Message = onLine.line, onLine.message
	} else if match := parserError.FindStringSubmatch(problem.Message); match != nil {
		problem.Line, _ = strconv.Atoi(match[1]) // The pattern allows only digits.
		problem.Message = match[2]
	}
	return problem
}

// A lineError is an error from code that knows the line, but not the name of the file.
type lineError struct {
	line    int
	message string
}

func lineErrorf(line int, format string, args ...any) lineError {
	return lineError{line, fmt.Sprintf(format, args...)}
}

func (e lineError) Error() string {
	if e.line == 0 {
		return e.message
	}
	return fmt.Sprintf("line %d: %s", e.line, e.message)
}

// joinLineErrors returns one error with all of the messages, on the line of the first.
func joinLineErrors(errs []lineError) error {
	all := errs[0]
	for _, err := range errs[1:] {
		all.message += "; " + err.Error()
	}
	return all
}
