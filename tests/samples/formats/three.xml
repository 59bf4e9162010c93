<?xml version="1.0"?>
<DynamOconfig version="1.5.0">
  <Simulation>
    <SimulationSize x="10" y="8" z="6"/>
    <Genus>
      <Species Mass="M" Name="small" Type="Point"><IDRange Type="Ranged" Start="1" End="1"/></Species>
      <Species Mass="2.5" Name="big" Type="Point"><IDRange Type="List"><ID val="0"/><ID val="2"/></IDRange></Species>
    </Genus>
    <BC Type="PBC"/>
    <Interactions>
      <Interaction Type="HardSphere" Diameter="0.5" Elasticity="1" Name="smalls">
        <IDPairRange Type="Single"><IDRange Type="Ranged" Start="1" End="1"/></IDPairRange>
      </Interaction>
      <Interaction Type="HardSphere" Diameter="0.75" Name="mixed">
        <IDPairRange Type="Pair"><IDRange Type="All"/><IDRange Type="Ranged" Start="1" End="1"/></IDPairRange>
      </Interaction>
      <Interaction Type="HardSphere" Diameter="1" Name="bigs"><IDPairRange Type="All"/></Interaction>
    </Interactions>
    <Locals/>
    <Dynamics Type="Newtonian"/>
  </Simulation>
  <ParticleData>
    <Pt ID="0"><P x="-3.75" y="-1.5" z="0.5"/><V x="0.5" y="-1.5" z="0.25"/></Pt>
    <Pt ID="1" M="0.5"><P x="0.5" y="0.25" z="-1.5"/><V x="-0.75" y="0.5" z="1.5"/></Pt>
    <Pt ID="2"><P x="3.75" y="2.5" z="1.5"/><V x="0.25" y="0.75" z="-0.5"/></Pt>
  </ParticleData>
</DynamOconfig>
