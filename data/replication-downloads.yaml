# The tables of the replication that no package holds. README.md says where each one comes from.
notebook: replication.py
report: false
parameters:
  - {table: masses, data: downloads/cbis-masses/manifest.csv}
  - {table: BUSI, data: downloads/busi, positive: malignant, negative: benign}
  - {table: spectra, data: downloads/prostate/spectra.csv, label: type, positive: pca, one_vs_rest: true, group: serum}
  - {table: voices, data: downloads/voice/parkinson-replicated.csv, label: Status, group: ID, drop: [Recording, Gender]}
  - {table: gait, data: downloads/gait/walks.csv, positive: Neuro, negative: Healthy, group: subject_id, missing: drop}
grid:
  seed: [0, 1, 2]
