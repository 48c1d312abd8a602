# The paper's experiment on CBIS-DDSM's masses. From the project's folder:
#   python run.py masses
#   python run.py replicate masses
# The second command runs this sweep, and rebuilds the three tables masses-*.csv.
notebook: study
parameters:
  # As printed: the angle of 180 degrees, and folds by image.
  - {data: downloads/cbis-masses/manifest.csv, angles: [0, 45, 90, 180], fold_by: row}
  # Corrected: 135 degrees, and folds by patient.
  - {data: downloads/cbis-masses/manifest.csv, angles: [0, 45, 90, 135], fold_by: group}
grid:
  seed: [0, 1, 2]
