A general matrix, in other widths than it declares                     |seed
             3             1             1             1
iua                        2             2             4             0
(26I3)          (40I2)          (26I3)
 1 3 5
 1 2 1 2
 4 1 1 3
