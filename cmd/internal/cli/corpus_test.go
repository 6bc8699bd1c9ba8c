package cli

func incidents() []string {
	return []string{"-f", recorded("incidents/hub.json"), "-f", recorded("incidents/spoke.json"), "--whole-cluster"}
}
