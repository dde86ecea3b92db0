package config

// The limits of a destination's name, in bytes.
const (
	MaxTopicLength = 249
	// MaxDirectoryPath leaves room for a file's name within the 1,024 bytes of an S3 key.
	MaxDirectoryPath  = 800
	MaxDirectoryLevel = 255
)

// LegalInName reports whether Kafka allows c in a topic's name.
func LegalInName(c rune) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '.' || c == '_' || c == '-'
}
