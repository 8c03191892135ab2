$node_(0) set X_ 0
$node_(0) set Y_ 0
$node_(1) set X_ 200
$node_(1) set Y_ 0
$node_(2) set X_ 400
$node_(2) set Y_ 0
$node_(3) set X_ 200
$node_(3) set Y_ 300
$ns_ at 8 "$node_(3) setdest 200 50 50"
$ns_ at 12 "$node_(1) setdest 900 0 40"
