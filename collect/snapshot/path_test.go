package snapshot

import (
	"bytes"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // The command line may still choose another.
	os.Exit(m.Run())
}

var anyName = rapid.OneOf(rapid.SampledFrom([]string{"spec", "a", "tls.mode", "80", "true", "", `"`, "a]b", "x=y,z"}), rapid.String())

var anyPath = rapid.Custom(func(t *rapid.T) Path {
	value := func() jsontext.Value {
		text, _ := json.Marshal(rapid.OneOf(anyName.AsAny(), rapid.Int32().AsAny(), rapid.Bool().AsAny()).Draw(t, "value"))
		return text
	}
	path := PathOf("spec")
	for range rapid.IntRange(0, 4).Draw(t, "depth") {
		switch rapid.IntRange(0, 4).Draw(t, "step") {
		case 0:
			path, _ = path.Item(map[string]jsontext.Value{anyName.Draw(t, "key"): value(), "name": value()})
		case 1:
			path = path.Child("v:" + string(value()))
		case 2:
			path = path.Child("i:7")
		default:
			path = path.Field(anyName.Draw(t, "name"))
		}
	}
	return path
})

func TestEveryPathThatIsPrintedIsParsedBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		path := anyPath.Draw(t, "path")
		if parsed, err := ParsePath(path.String()); err != nil || parsed != path {
			t.Fatalf("%s came back as %s, %v", path, parsed, err)
		}
	})
}

func TestPathsReadAsDocumented(t *testing.T) {
	for fieldsV1, want := range map[string]string{
		`{"f:spec":{"f:containers":{"k:{\"name\":\"app\"}":{"f:image":{}}}}}`: "spec.containers[name=app].image",
		`{"f:data":{"f:tls.mode":{}}}`:                                        `data["tls.mode"]`,
		`{"f:metadata":{"f:finalizers":{"v:\"x\"":{}}}}`:                      `metadata.finalizers[="x"]`,
		`{"f:ports":{"k:{\"protocol\":\"TCP\", \"port\":80}":{}}}`:            "ports[port=80,protocol=TCP]",
		`{"f:env":{"k:{\"name\":\"80\"}":{}}}`:                                `env[name="80"]`,
		`{"f:status":{"f:conditions":{}}}`:                                    "status",
	} {
		set, err := new(Pool).Fields([]byte(fieldsV1))
		if leaves := slices.Collect(set.Leaves()); err != nil || len(leaves) != 1 || leaves[0].String() != want {
			t.Errorf("%s gave %v, %v; want %s", fieldsV1, leaves, err, want)
		}
	}
}

func TestMalformedPathsAreRefusedWithAnExample(t *testing.T) {
	for _, text := range []string{"", "spec.", "spec..a", "spec[", "spec[name]", `data["a]`, "a[b=1", "a b", "a[=]"} {
		if _, err := ParsePath(text); err == nil || !strings.Contains(err.Error(), "spec.suspend") {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func TestFieldSetsAgreeWithTheAPIServersLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		members := rapid.SliceOfN(anyPath, 1, 150).Draw(t, "members")
		ours := NewFieldSet(members...)
		text, _ := ours.MarshalJSON()
		var theirs fieldpath.Set
		if err := theirs.FromJSON(bytes.NewReader(text)); err != nil {
			t.Fatal(err)
		}
		rewritten, _ := theirs.ToJSON()
		back, err := new(Pool).Fields(rewritten)
		if err != nil || !back.Equal(ours) || theirs.Leaves().Size() != len(slices.Collect(ours.Leaves())) {
			t.Fatalf("%s came back as %s, %v", text, rewritten, err)
		}
		for _, member := range members {
			if !back.Has(member) || !member.Parent().IsRoot() && !back.Touches(member.Parent()) {
				t.Fatalf("%s lacks %s", text, member)
			}
		}
	})
}

func FuzzPath(f *testing.F) {
	for _, seed := range []string{"spec.suspend", `a[name=app,port=80].b["c.d"][="x"][3]`, `a[b={"c":[1]}]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if path, err := ParsePath(text); err == nil {
			if again, err := ParsePath(path.String()); err != nil || again != path {
				t.Fatalf("%q printed as %q, which gave %q, %v", text, path, again, err)
			}
		}
	})
}

func FuzzFieldsV1(f *testing.F) {
	f.Add([]byte(`{"f:a":{".":{},"k:{\"name\":1}":{"v:\"x\"":{},"i:0":{}}}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		set, err := new(Pool).Fields(text)
		if err != nil {
			return
		}
		for path := range set.Leaves() {
			if again, err := ParsePath(path.String()); err != nil || again != path {
				t.Fatalf("%q printed as %q, which gave %q, %v", path.Key(), path, again, err)
			}
		}
	})
}

func TestInventoryIDs(t *testing.T) {
	for id, ref := range map[string]Ref{
		"shop_web_apps_Deployment":                            {GroupKind{"apps", "Deployment"}, "shop", "web"},
		"_shop__Namespace":                                    {GroupKind{"", "Namespace"}, "", "shop"},
		"_shop__reader_rbac.authorization.k8s.io_ClusterRole": {GroupKind{rbacGroup, "ClusterRole"}, "", "shop:reader"},
		"a_b_c_rbac.authorization.k8s.io_Role":                {GroupKind{rbacGroup, "Role"}, "a", "b_c"},
	} {
		if parsed, ok := ParseInventoryID(id); !ok || parsed != ref || ref.InventoryID() != id {
			t.Errorf("%s parsed as %v, and %v encodes as %s", id, parsed, ref, ref.InventoryID())
		}
	}
}

func FuzzInventoryID(f *testing.F) {
	f.Add("_shop__reader_rbac.authorization.k8s.io_ClusterRole")
	f.Fuzz(func(t *testing.T, id string) {
		if ref, ok := ParseInventoryID(id); ok {
			if again, ok := ParseInventoryID(ref.InventoryID()); !ok || again.GroupKind != ref.GroupKind || again.Namespace != ref.Namespace {
				t.Fatalf("%q gave %v, then %v", id, ref, again)
			}
		}
	})
}
