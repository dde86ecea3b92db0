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

// WritesFiles reports whether the pipeline's destinations are directories.
func (p *Pipeline) WritesFiles() bool {
	for _, to := range p.To {
		if to.Directory != nil {
			return true
		}
	}
	return false
}

// Enrichments lists the pipeline's enrich steps, in order.
func (p *Pipeline) Enrichments() (steps []*Enrich) {
	for _, step := range p.Steps {
		if step.Enrich != nil {
			steps = append(steps, step.Enrich)
		}
	}
	return steps
}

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
