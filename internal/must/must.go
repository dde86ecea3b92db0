// Package must shortens the setting up of tests.
package must

// Get returns v, and panics if err is not nil.
func Get[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
