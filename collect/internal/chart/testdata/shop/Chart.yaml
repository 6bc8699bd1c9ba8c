apiVersion: v2
name: shop
version: 1.2.3
appVersion: "4.5"
dependencies:
  - {name: cache, version: 0.1.0, alias: sessions, condition: sessions.enabled, import-values: [{child: exported, parent: imported}]}
  - {name: cache, version: 0.1.0, alias: pages, tags: [pages]}
