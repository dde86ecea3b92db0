package grok

import "strings"

// isFrame reports whether a line is part of the body of a Java, .NET, JavaScript or Python stack trace.
func isFrame(line string) bool {
	if strings.HasPrefix(line, "Caused by: ") {
		return true
	}
	body := strings.TrimLeft(line, " \t")
	if len(body) == len(line) {
		return false
	}
	if place, ok := strings.CutPrefix(body, "at "); ok {
		return strings.Contains(place, "(") || !strings.Contains(place, " ")
	}
	for _, start := range [...]string{"... ", "Caused by: ", "Suppressed: ", "[CIRCULAR REFERENCE", `File "`} {
		if strings.HasPrefix(body, start) {
			return true
		}
	}
	return false
}

// namesException reports whether a line starts with the class of an exception, or announces a trace.
func namesException(line string) bool {
	if strings.HasPrefix(line, "Exception in thread ") || strings.HasPrefix(line, "Traceback (most recent call last)") {
		return true
	}
	class, _, hasMore := strings.Cut(line, " ")
	class, hasMessage := strings.CutSuffix(class, ":")
	return (hasMessage || !hasMore) &&
		(strings.HasSuffix(class, "Exception") || strings.HasSuffix(class, "Error") || strings.HasSuffix(class, "Throwable"))
}
