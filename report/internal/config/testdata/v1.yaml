teamLabel: example.com/team
aliases:
  arn:aws:eks:eu-west-1:111122223333:cluster/prod: prod
managers:
  - {name: portal-, match: prefix, class: ui, product: The portal}
severities:
  - {rule: out-of-band-change, verdict: sticks, severity: error}
waivers:
  - &approved
    id: fa9aceef4357d0ac
    reason: Scaled by hand for the sale.
    approver: platform
    ticket: 0042
    expires: 2027-03-31
  - <<: *approved
    id: "*"
    rule: suspend*
    cluster: prod
    namespace: shop
    kind: Kustomization
    name: legacy-*
    manager: flux
    field: spec.suspend
