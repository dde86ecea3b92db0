package config

// The endings of the names that a pipeline derives from its group.
const (
	ReplaySuffix    = ".replay"    // GROUP.replay is the group of a replay
	ManifestsSuffix = ".manifests" // GROUP.manifests
	ChangelogSuffix = ".changelog" // GROUP.STEP.changelog, and likewise the three below
	InboxSuffix     = ".inbox"
	OriginalsSuffix = ".originals"
	CatalogSuffix   = ".catalog"
)

// StateTopics lists the topics in which the pipeline may keep state, when it runs or replays under group.
func (p *Pipeline) StateTopics(group string) (topics []string) {
	for _, stem := range []string{group, group + ReplaySuffix} {
		if p.WritesFiles() {
			topics = append(topics, stem+ManifestsSuffix)
		}
		for _, step := range p.Enrichments() {
			for _, suffix := range []string{ChangelogSuffix, InboxSuffix, OriginalsSuffix, CatalogSuffix} {
				topics = append(topics, stem+"."+step.Name+suffix)
			}
		}
	}
	return topics
}
