# Why does the threshold help? `python run.py replicate replication` runs this file and
# replication-downloads.yaml, and rebuilds replication.csv. README.md credits the tables.
# The list and the analysis were fixed before any result was seen: one table of each family, with
# 14 features or more. To add your own, add its path as data, with the options that read it.
notebook: replication.py
report: false
parameters:
  - {table: wdbc, data: wdbc}
  - {table: digits, data: digits}
  - {table: textures, data: textures}
  - {table: ada, packaged: ada/ada_train.data}
  - {table: australian, packaged: australian/australian.dat, label: Class}
  - {table: dermatology, packaged: dermatology/dermatology.dat, label: Class, positive: 2, one_vs_rest: true}
  - {table: german, packaged: german/german.data-numeric.txt, no_header: true, label: column25}
  - {table: hepatitis, packaged: hepatitis/hepatitis.data.txt, no_header: true, label: column1, missing: impute}
  - {table: ionosphere, packaged: ionosphere/ionosphere.dat, label: Class}
  - {table: kc1, packaged: kc1/kc1.arff.txt, label: defects}
  - {table: movement_libras, packaged: movement_libras/movement_libras.dat, label: Class, positive: 1, one_vs_rest: true}
  - {table: satimage, packaged: satimage/sat.trn.txt, no_header: true, label: column37, positive: 4, one_vs_rest: true}
  - {table: segment0, packaged: segment0/segment0.dat, label: Class}
  - {table: spectfheart, packaged: spectfheart/spectfheart.dat, label: OVERALL_DIAGNOSIS}
  - {table: sylva, packaged: sylva/sylva_train.data}
  - {table: vehicle1, packaged: vehicle1/vehicle1.dat, label: Class}
grid:
  seed: [0, 1, 2]
