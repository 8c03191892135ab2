<?xml version="1.0" encoding="ISO-8859-1"?>
<network xmlns="http://sndlib.zib.de/network" version="1.0">
 <meta><unit>MBITPERSEC</unit></meta>
 <networkStructure>
  <nodes coordinatesType="geographical">
   <node id="West"><coordinates><x>10.5</x><y>50.0</y></coordinates></node>
   <node id="North"><coordinates><x>10.5</x><y>54.5</y></coordinates></node>
   <node id="South"><coordinates><x>10.5</x><y>41.0</y></coordinates></node>
  </nodes>
  <links>
   <link id="L1">
    <source>West</source><target>North</target>
    <preInstalledModule><capacity>155.0</capacity><cost>0.0</cost></preInstalledModule>
    <additionalModules><addModule><capacity>622.0</capacity><cost>10.0</cost></addModule></additionalModules>
   </link>
   <link id="L2"><source>South</source><target>West</target></link>
  </links>
 </networkStructure>
 <demands>
  <demand id="D2"><source>South</source><target>North</target><demandValue>3000.0</demandValue></demand>
  <demand id="D1"><source>West</source><target>North</target><demandValue>9000.0</demandValue></demand>
 </demands>
</network>
